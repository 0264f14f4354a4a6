from core.terminal.boundary import run_app
from core.terminal.arguments import *
from thread_cli import records, finding


def thread() -> None:
    app = new_app()
    for n in "reg rev cfm iso uniso pub".split():
        app.command(n)(getattr(records, n))
    for n in "search ls cd cat grep".split():
        if hasattr(finding, n):
            app.command(n, context_settings=FREE_TEXT)(getattr(finding, n))

    @app.command("import")
    def imp(paths: list[str], as_json: Json = False, project: Project = None) -> None:
        from core.commands import importing

        run(lambda ctx: importing.run(ctx, paths, bool(project)), project, None, as_json)

    run_app(app)
