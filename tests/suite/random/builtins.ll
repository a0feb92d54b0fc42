; What legalized text calls and the host lacks.
