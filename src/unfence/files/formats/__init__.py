"""The formats that mark their own beginning, in a fence or not: three of edits, and files in tags.

A reader takes the lines and the index of its first line. It gives the steps and the index after its last
line, or None if that line only looks like its own. It raises `Refusal` for a broken one. No reader looks
past the next line that it could itself begin at, so finding them all takes linear time.
"""
