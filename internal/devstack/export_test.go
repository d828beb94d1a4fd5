package devstack

var CanConfineReads = canConfineReads
