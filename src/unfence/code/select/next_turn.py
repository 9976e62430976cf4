from unfence.reply.next_turn import next_turn

__all__ = ["next_turn"]
