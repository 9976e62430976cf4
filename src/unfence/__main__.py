from unfence.cli import main

main(prog_name="unfence")
