"""The other published studies: their tasks, models and analyses."""

#: Each task's name, and its class as "module:Class".
TASKS: dict[str, str] = {}
#: Each model's name, and its class as "module:Class".
MODELS: dict[str, str] = {}
