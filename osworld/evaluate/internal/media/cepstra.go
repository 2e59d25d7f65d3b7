package media

import (
	"encoding/binary"
	"math"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

// librosa's defaults for MFCCs.
const (
	sampleRate   = 22050
	frameSize    = 2048
	hop          = 512
	melBands     = 128
	coefficients = 20
	dynamicRange = 80 // dB
)

// Slaney's mel scale is linear up to 1 kHz, which is 15 mel, and logarithmic above.
var melStep = math.Log(6.4) / 27

func melToHertz(mel float64) float64 {
	if mel < 15 {
		return mel * 200 / 3
	}
	return 1000 * math.Exp(melStep*(mel-15))
}

// A melFilter weighs the spectrum's bins from first on.
type melFilter struct {
	first   int
	weights []float64
}

// melFilters returns triangles of equal area.
func melFilters() (filters [melBands]melFilter) {
	const binWidth = float64(sampleRate) / frameSize
	spacing := (15 + math.Log(sampleRate/2/1000.0)/melStep) / (melBands + 1)
	for band := range filters {
		edge := func(i int) float64 { return melToHertz(float64(band+i) * spacing) }
		low, peak, high := edge(0), edge(1), edge(2)
		f := &filters[band]
		f.first = int(math.Ceil(low / binWidth))
		for bin := f.first; bin <= min(int(high/binWidth), frameSize/2); bin++ {
			hertz := float64(bin) * binWidth
			f.weights = append(f.weights, min((hertz-low)/(peak-low), (high-hertz)/(high-peak))*2/(high-low))
		}
	}
	return filters
}

// melLevels returns the decibels in each band of each frame of little-endian floats.
func melLevels(data []byte) [][]float64 {
	count, filters, fft := len(data)/4, melFilters(), fourier.NewFFT(frameSize)
	hann, frame := make([]float64, frameSize), make([]float64, frameSize)
	for i := range hann {
		hann[i] = 0.5 - 0.5*math.Cos(2*math.Pi*float64(i)/frameSize)
	}
	spectrum, levels := make([]complex128, frameSize/2+1), make([][]float64, 1+count/hop)
	for t := range levels {
		clear(frame)
		for i := range frame {
			if at := t*hop + i - frameSize/2; at >= 0 && at < count {
				frame[i] = hann[i] * float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*at:])))
			}
		}
		fft.Coefficients(spectrum, frame)
		for _, f := range filters {
			power := 0.0
			for i, weight := range f.weights {
				c := spectrum[f.first+i]
				power += weight * (real(c)*real(c) + imag(c)*imag(c))
			}
			levels[t] = append(levels[t], 10*math.Log10(max(power, 1e-10)))
		}
	}
	return levels
}

// cepstra returns each frame's MFCCs, every coefficient scaled to a peak of 1 over time.
func cepstra(data []byte) [][]float64 {
	levels, loudest := melLevels(data), math.Inf(-1)
	for _, bands := range levels {
		loudest = max(loudest, floats.Max(bands))
	}
	var waves [coefficients][melBands]float64
	for i := range coefficients * melBands {
		waves[i/melBands][i%melBands] = math.Cos(math.Pi * float64(i/melBands) * (float64(i%melBands) + 0.5) / melBands)
	}
	frames, peaks := make([][]float64, len(levels)), make([]float64, coefficients)
	for t, bands := range levels {
		for i := range bands {
			bands[i] = max(bands[i], loudest-dynamicRange)
		}
		for k := range waves {
			frames[t] = append(frames[t], floats.Dot(bands, waves[k][:]))
			// The floor keeps rounding noise in silence from being scaled up.
			peaks[k] = max(peaks[k], math.Abs(frames[t][k]), 1e-3)
		}
	}
	for _, frame := range frames {
		floats.Div(frame, peaks)
	}
	return frames
}
