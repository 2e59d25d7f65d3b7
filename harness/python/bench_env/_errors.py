"""The package's exception."""


class BenchError(RuntimeError):
    """A failure of the rig, or a request that the server refused. It is never the agent's 0.

    `code` is OpenEnv's error code, or CONNECTION_ERROR if no server answered.
    """

    def __init__(self, message: str, code: str = "CONNECTION_ERROR") -> None:
        super().__init__(message)
        self.code = code
