"""The `unoarena` command.

Each module here lists its commands in `COMMANDS`. All of them are imported for `--help`, so they
import anything heavy inside the command that needs it.
"""
