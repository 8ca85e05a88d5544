"""Guests, accounts and the credentials that identify them."""
