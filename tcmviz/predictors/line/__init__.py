"""The universal TCM of §3.3: a vote among the K nearest neighbours on the line."""
