"""The control rail and the transport bar."""
