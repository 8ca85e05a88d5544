"""Runs inside Pyodide: tries a program against its examples, and says what happened.

It needs only the standard library, so that it can be tested in CPython too.
"""
