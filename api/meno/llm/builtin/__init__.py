"""The built-in model: fetched once, and run by llama.cpp in a child process."""
