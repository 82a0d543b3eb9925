# The generator does not know XML, which the feeds take. This makes it send a file as it is.
content_type_overrides:
  application/xml: application/octet-stream
