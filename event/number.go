package event

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// MaxValue is the highest value of an event.
const MaxValue int64 = 1e15

// ParseValue reads a whole number from 0 to MaxValue, also when written as 100.0 or 1e2.
func ParseValue(text string) (int64, error) {
	number, ok := parseDecimal(strings.TrimSpace(text))
	if !ok {
		return 0, fmt.Errorf("%s is not a number: send a whole number in plain digits, such as 500", Excerpt(text))
	}
	value, exact := number.shifted(0)
	switch {
	case number.negative:
		return 0, fmt.Errorf("%s is negative: send 0 or more, and take a gift back with an event of type refund", Excerpt(text))
	case value > MaxValue:
		return 0, fmt.Errorf("%s is too large: send at most 10^15", Excerpt(text))
	case !exact:
		return 0, fmt.Errorf("%s is not a whole number: send money in its smallest unit, such as 999 for 9.99", Excerpt(text))
	}
	return value, nil
}

// decimal is the number 0.digits × 10^point. It stays in digits, because a float would round it
// and a big number would spend unbounded time on an exponent such as 1e999999999.
type decimal struct {
	digits   string // from the first that is not zero, perhaps with the text's own point among them
	point    int64
	negative bool
}

func parseDecimal(text string) (decimal, bool) {
	text, negative := strings.CutPrefix(text, "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	whole, rest := cutDigits(text)
	if strings.HasPrefix(rest, ".") {
		_, rest = cutDigits(rest[1:])
	}
	digits, point := text[:len(text)-len(rest)], int64(len(whole))
	if digits == "" || digits == "." {
		return decimal{}, false
	}
	if rest != "" {
		if rest[0] != 'e' && rest[0] != 'E' {
			return decimal{}, false
		}
		exponent, err := strconv.ParseInt(rest[1:], 10, 32)
		if err != nil {
			return decimal{}, false
		}
		point += exponent
	}
	for ; digits != ""; digits = digits[1:] {
		if digits[0] > '0' {
			return decimal{digits, point, negative}, true
		}
		if digits[0] == '0' {
			point--
		}
	}
	return decimal{}, true
}

// shifted is the whole part of the magnitude times 10^places, or math.MaxInt64 if that has more
// than 18 digits. It is exact if no fraction was dropped.
func (d decimal) shifted(places int64) (whole int64, exact bool) {
	if d.point+places > 18 {
		return math.MaxInt64, false
	}
	rest := d.digits
	for range d.point + places {
		whole *= 10
		if rest = strings.TrimPrefix(rest, "."); rest != "" {
			whole, rest = whole+int64(rest[0]-'0'), rest[1:]
		}
	}
	return whole, strings.TrimLeft(rest, "0.") == ""
}

func cutDigits(text string) (digits, rest string) {
	i := 0
	for i < len(text) && '0' <= text[i] && text[i] <= '9' {
		i++
	}
	return text[:i], text[i:]
}

// Excerpt quotes the start of a producer's text, so that a reason is short and printable.
func Excerpt(text string) string {
	quoted := fmt.Sprintf("%.48q", text)
	if len(fmt.Sprintf("%.48s", text)) < len(text) {
		quoted += "..."
	}
	return quoted
}
