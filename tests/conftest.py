import signal

# A background job inherits an ignored SIGINT, with which the tests of Ctrl-C would wait forever.
signal.signal(signal.SIGINT, signal.default_int_handler)
