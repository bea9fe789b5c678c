<?xml version="1.0"?>
<multistatus xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav">
<response><href>/calendars/alice/work/meeting.ics</href><propstat><prop><getetag>W/"2"</getetag></prop><status>HTTP/1.1 200 OK</status></propstat></response>
<response><href>../private/meeting.ics</href><propstat><prop></prop><status>HTTP/1.1 200 OK</status></propstat></response>
<response><href>%2e%2e</href><propstat><prop></prop><status>HTTP/1.1 200 OK</status></propstat></response>
<response><href>/calendars/alice/work/</href><status>HTTP/1.1 507 X</status></response>
<sync-token>2</sync-token>
</multistatus>
