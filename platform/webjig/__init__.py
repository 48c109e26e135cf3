"""webjig"""
