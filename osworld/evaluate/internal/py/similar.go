package py

import "math/bits"

// Ratio is rapidfuzz's fuzz.ratio, from 0 to 100: the share of code points that
// are in the longest common subsequence.
func Ratio(a, b string) float64 {
	x, y := []rune(a), []rune(b)
	total := len(x) + len(y)
	if a == b {
		return 100
	}
	return (1 - float64(total-2*commonSubsequence(x, y))/float64(total)) * 100
}

// commonSubsequence is the length of the longest one, by Hyyrö's bit-parallel
// method. It takes a in strips of 64, so that memory stays linear.
func commonSubsequence(a, b []rune) int {
	ids := map[rune]int32{}
	letters := make([]int32, len(b))
	for i, r := range b {
		if ids[r] == 0 {
			ids[r] = int32(len(ids) + 1)
		}
		letters[i] = ids[r]
	}
	masks, carries, length := make([]uint64, len(ids)+1), make([]uint8, len(b)), 0
	for ; len(a) > 0; a = a[min(64, len(a)):] {
		strip := a[:min(64, len(a))]
		for i, r := range strip {
			masks[ids[r]] |= 1 << i
		}
		row := ^uint64(0)
		for i, id := range letters {
			hits := row & masks[id]
			sum, carry := bits.Add64(row, hits, uint64(carries[i]))
			row, carries[i] = sum|(row-hits), uint8(carry)
		}
		length += bits.OnesCount64(^row)
		for _, r := range strip {
			masks[ids[r]] = 0
		}
	}
	return length
}

// SequenceRatio is difflib.SequenceMatcher(None, a, b).ratio(), from 0 to 1.
func SequenceRatio[T comparable](a, b []T) float64 {
	if len(a)+len(b) == 0 {
		return 1
	}
	places := map[T][]int{}
	for j, item := range b {
		places[item] = append(places[item], j)
	}
	// In a long sequence, an item that fills more than 1% cannot start a match.
	for item, list := range places {
		if len(b) >= 200 && len(list) > len(b)/100+1 {
			delete(places, item)
		}
	}
	matched := 0
	for todo := []window{{0, len(a), 0, len(b)}}; len(todo) > 0; todo = todo[1:] {
		w := todo[0]
		if i, j, size := longestRun(a, b, places, w); size > 0 {
			matched += size
			todo = append(todo, window{w.a0, i, w.b0, j}, window{i + size, w.a1, j + size, w.b1})
		}
	}
	return 2 * float64(matched) / float64(len(a)+len(b))
}

// A window is a range of each of two sequences.
type window struct{ a0, a1, b0, b1 int }

// longestRun finds the first of the longest runs that a and b share within w.
func longestRun[T comparable](a, b []T, places map[T][]int, w window) (i, j, size int) {
	i, j = w.a0, w.b0
	previous, current := map[int]int{}, map[int]int{}
	for x := w.a0; x < w.a1; x++ {
		for _, y := range places[a[x]] {
			if y < w.b0 || y >= w.b1 {
				continue
			}
			n := previous[y-1] + 1
			current[y] = n
			if n > size {
				i, j, size = x-n+1, y-n+1, n
			}
		}
		previous, current = current, previous
		clear(current)
	}
	for i > w.a0 && j > w.b0 && a[i-1] == b[j-1] {
		i, j, size = i-1, j-1, size+1
	}
	for i+size < w.a1 && j+size < w.b1 && a[i+size] == b[j+size] {
		size++
	}
	return i, j, size
}
