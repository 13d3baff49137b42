/* Writes one cue of each picture to standard output, as raw floats: describe CUE PICTURE... */
#include <lore_vision.h>

#include <stdio.h>

int main(int argc, char **argv) {
    lore_client *client = lore_open(NULL);
    lore_vision *vision = lore_vision_open(client);
    bool worked = true;
    for (int i = 2; i < argc && worked; i++) {
        lore_features row;
        worked = lore_vision_describe(vision, argv[1], &(lore_image){.file = argv[i]}, &row) ==
                     LORE_OK &&
                 fwrite(row.values, sizeof(float), row.width, stdout) == row.width;
    }
    (void)fputs(lore_last_error(client), stderr);
    lore_vision_close(vision);
    lore_close(client);
    return !worked;
}
