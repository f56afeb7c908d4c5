"""The `waypost` command. It imports nothing until it knows what was asked for."""


def main() -> None:
    import sys

    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        # Before Typer: a hook must be quick, and exit 0 even on bad usage.
        # A shell that turns bytecode off would otherwise double the time of every tool call's hook.
        sys.dont_write_bytecode = False
        from waypost.hook.main import main as hook

        hook(sys.argv[2:])
    if sys.argv[1:] in (["--version"], ["--help"], ["-h"]):
        from waypost_console import VERSION, usage

        sys.stdout.write(f"waypost {VERSION}\n" if "--version" in sys.argv else usage.HELP)
        return
    try:
        import os

        from waypost.gc_tuning import defer_gc

        defer_gc()
        match sys.argv[1:]:
            case [] | ["--project", _] as arguments if (
                os.isatty(0) and os.isatty(1) and all(map(os.path.isdir, arguments[1:]))
            ):
                from waypost_console.tui.launch import launch

                # If the store does not open, the command line below says why.
                if (code := launch(arguments[-1] if arguments else None)) is not None:
                    sys.exit(code)
        from waypost_console.cli import run

        run(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
