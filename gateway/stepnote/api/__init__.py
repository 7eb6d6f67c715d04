"""The REST API and the web page. Routes parse, call `jobs`, and render."""
