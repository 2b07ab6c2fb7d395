// Three bytes in and one out, with each row of the picture reversed.
// volsim: --grid 8,1024 --block 256 --arg 'u8[2097152]' --arg 'u8[6291456]=random' --arg i32:2048
__kernel void mirror_grey(__global uchar *grey, __global const uchar *rgb, int width) {
  int x = get_global_id(0), row = get_global_id(1) * width;
  __global const uchar *pixel = rgb + 3 * (row + x);
  grey[row + width - 1 - x] = (pixel[0] * 77 + pixel[1] * 150 + pixel[2] * 29) >> 8;
}
