"""DashVector, through its REST API."""
