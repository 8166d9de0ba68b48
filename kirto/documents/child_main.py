"""The process that `child_process` starts. The first byte of its output says what follows.

`b` is bytes and `j` is JSON, `e` is an error's code and message, `m` is a limit, and `x` a missing module.
"""

import json
import resource
import sys
from importlib import import_module
from pathlib import Path


def main() -> bytes:
    with open(int(sys.argv[1]), "rb") as request:
        module, function, arguments, seconds, memory, room = json.load(request)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    if sys.platform == "linux":  # macOS refuses this limit
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    sys.path.insert(0, str(Path(__file__).parents[2]))
    from kirto.files.errors import FileError

    try:
        sys.stdin.buffer.seek(0)
        result = getattr(import_module(module), function)(sys.stdin.buffer, *arguments)
        output = b"b" + result if isinstance(result, bytes) else b"j" + json.dumps(result).encode()
        return output if len(output) <= room else b"m"
    except MemoryError:
        return b"m"
    except ImportError as error:
        return b"x" + str(error).encode()
    except FileError as error:
        failure = [error.code, str(error)]
    except Exception as error:
        failure = ["FILE_UNREADABLE", f"is broken, or is not what its name says ({str(error)[:200]})."]
    return b"e" + json.dumps(failure).encode()


if __name__ == "__main__":
    # What a library prints must not get into the output.
    result, sys.stdout = sys.stdout.buffer, sys.stderr
    result.write(main())
    result.flush()
