from unfence.cli import main

if __name__ == "__main__":  # The gateway's worker processes load this file too.
    main(prog_name="unfence")
