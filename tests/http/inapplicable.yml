# Checks that cannot pass here, in scenarios that otherwise apply. The suite fails if one of them does pass.
server:
  # There are no prompts.
  - caching:sep-2549-prompts-list-caching-hints
  # These call the suite's fixture tools.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream
  - server-stateless:sep-2575-server-no-log-without-loglevel
