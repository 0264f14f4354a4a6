// Version 0.1 wrote this path into users' settings. They keep working until `thread install` renews them.
export * from '../../harnesses/dsh/plugin.mjs'
