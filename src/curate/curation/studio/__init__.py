"""Label Studio: running a server for each annotator, and carrying rounds to servers and back.

The public functions are `servers.start_servers`, `servers.stop_servers`, `push.push_round`, `pull.pull_round`
and `forget.forget_author`. They are not imported here, so that stopping a server loads neither pandas nor the SDK.
"""
