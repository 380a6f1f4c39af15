"""The sidebar of controls and the transport bar."""
