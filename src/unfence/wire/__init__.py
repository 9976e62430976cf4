"""The protocols of model services, in both directions and with no I/O.

Each protocol is a package of four modules. A back end uses `request_writer` and `reply_reader`, and the
gateway uses `request_reader` and `reply_writer`. Between them, messages have OpenAI's chat form.
"""
