<?xml version="1.0"?>
<multistatus xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav">
<response><href>a%40b.ics</href><propstat><prop><getetag>&quot;1&quot;</getetag><c:calendar-data>BEGIN:VCALENDAR&#13;
BEGIN:VEVENT
DTSTART:20270105T090000Z
SUMMARY:<![CDATA[a<b]]>
END:VEVENT
END:VCALENDAR</c:calendar-data></prop><status>HTTP/1.1 200 OK</status></propstat></response>
<response><href>/calendars/alice/work/gone.ics</href><status>HTTP/1.1 404 X</status></response>
<sync-token>1</sync-token>
</multistatus>
