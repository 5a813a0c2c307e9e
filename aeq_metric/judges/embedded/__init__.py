"""The default judge: small fitted models that run on a CPU, with no key."""
