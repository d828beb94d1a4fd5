limits:
  one-sign-in: {types: [signin], by: [user], events: 1, per: day}
boards:
  regulars:
    rank: user
    points: {signin: {each: 1}}
    windows: [week]
    rewards:
      week: {score>=3: coins, score>=7: week-badge}
