package main

type moderationCommands struct{}
