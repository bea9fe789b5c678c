<?xml version="1.0"?>
<multistatus xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav">
<response><href>/</href><propstat><prop><current-user-principal><href>/p/</href></current-user-principal><c:calendar-home-set><href>/calendars/alice/</href></c:calendar-home-set><c:calendar-user-address-set><href>mailto:alice@example.test</href></c:calendar-user-address-set></prop><status>HTTP/1.1 200 OK</status></propstat></response>
<response><href>/calendars/alice/work/</href><propstat><prop><resourcetype><collection/><c:calendar/></resourcetype><displayname>Work</displayname><c:supported-calendar-component-set><c:comp name="VEVENT"/></c:supported-calendar-component-set><current-user-privilege-set><privilege><read/></privilege></current-user-privilege-set></prop><status>HTTP/1.1 200 OK</status></propstat></response>
<response><href>https://other.example.test/c/</href><propstat><prop><resourcetype><c:calendar/></resourcetype></prop><status>HTTP/1.1 200 OK</status></propstat></response>

</multistatus>
