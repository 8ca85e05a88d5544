"""The HTTP surface: pages, routes and request models."""
