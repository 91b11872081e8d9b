package mcpscan

import (
	"cmp"
	"context"

	"github.com/mcpscan/mcpscan/dynamic"
)

func imageNamed(name string) dynamic.Image {
	return dynamic.Image{Name: cmp.Or(name, Published().Image), Version: Version()}
}

// CheckContainer says what the container engine would run, given Options.Image, or why it cannot work.
func CheckContainer(ctx context.Context, image string) (runs string, _ error) {
	return dynamic.CheckContainer(ctx, imageNamed(image))
}
