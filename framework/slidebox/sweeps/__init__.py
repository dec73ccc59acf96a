"""Many runs from one spec, on this machine or a cluster."""
