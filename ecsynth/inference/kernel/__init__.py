"""The compiled part of inference. It evaluates with the search kernel, whose memory is `m`."""
