"""What a back end is given and gives back. Each built-in one owns its wire format and schema dialect."""

from unfence.backends.messages import Image
from unfence.backends.protocol import Backend, Request
from unfence.reply.reply import CallPiece, NativeCall, Reply, Token, Usage

__all__ = ["Backend", "CallPiece", "Image", "NativeCall", "Reply", "Request", "Token", "Usage"]
