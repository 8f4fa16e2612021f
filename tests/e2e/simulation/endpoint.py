"""A server that stays up from step to step, so that whatever it keeps can go stale."""

import contextlib
import signal

from served import Server


class Endpoint:
    def __init__(self, project):
        self.project, self.stack = project, contextlib.ExitStack()
        self.server = self.db = self.settings = None

    def close(self):
        self.stack.close()
        self.server = None

    def follow(self, settings):
        """Starts the server, or has it read the settings again if they have changed."""
        if not self.server:
            self.server = self.stack.enter_context(Server(self.project))
            options = "-c varve.dialect=postgresql"
            self.db = self.stack.enter_context(self.server.connect("ana", options=options))
        elif settings != self.settings:
            while not self.server.lines.empty():
                self.server.lines.get()
            self.server.process.send_signal(signal.SIGHUP)
            self.server.wait_for("reloaded")
        self.settings = settings

    def records(self, relation, names, condition="true", *values):
        """Ana's rows, with these columns as text."""
        cells = ", ".join(f'"{name}"::text' for name in names)
        rows = self.db.execute(f"SELECT {cells} FROM {relation} WHERE {condition}", values)
        return [dict(zip(names, row, strict=True)) for row in rows]
