boards:
  pk:
    rank: room
    per: battle
    points: {gift: 1, like: {each: 3}}
    windows: [week]
    public: true
  pk-mvp:
    rank: user
    per: battle
    points: {gift: 1}
    windows: [week]
