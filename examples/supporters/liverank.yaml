boards:
  supporters:
    rank: user
    per: room
    points: {gift: 1}
    windows: [all, week]
    tiers: {top 10%: guardian, score>=500: patron}
