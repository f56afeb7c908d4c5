"""The `waypost` command. It imports nothing until it knows what was asked for."""


def main() -> None:
    import sys

    try:
        from waypost_console.cli import run

        run(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
