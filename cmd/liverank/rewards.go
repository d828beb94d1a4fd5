package main

type rewardCommands struct{}
