"""What a back end is given and gives back. The built-in ones carry what `wire` writes and reads."""

from unfence.backends.protocol import Backend
from unfence.reply.reply import CallPiece, NativeCall, Reply, Token, Usage
from unfence.wire.history import Image
from unfence.wire.request import Request

__all__ = ["Backend", "CallPiece", "Image", "NativeCall", "Reply", "Request", "Token", "Usage"]
