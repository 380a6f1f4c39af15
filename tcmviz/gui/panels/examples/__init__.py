"""The examples themselves, in the picture that suits their objects."""
