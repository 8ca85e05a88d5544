web: exec env PYTHONPATH=api MENO_HOST=0.0.0.0 python -m meno serve
