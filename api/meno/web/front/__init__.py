"""The HTTP front. An event loop does all the waiting for clients, and threads run only the app."""
