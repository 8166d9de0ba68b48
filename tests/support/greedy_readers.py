"""What a library might do with a hostile file. A child process imports this."""

import os


def spin(content):
    while True:
        pass


def hoard(content):
    return len(bytearray(2**31))


def environment(content):
    return list(os.environ)
