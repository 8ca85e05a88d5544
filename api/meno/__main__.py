from meno.cli import main

main(prog_name="meno")
