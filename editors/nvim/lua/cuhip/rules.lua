-- The page of a rule, in a floating window that renders its Markdown as a hover does.

local M = {}

---Handles `cuhip/showRule`.
---@param page { uri: string }
function M.show(page)
  local lines = vim.fn.readfile(vim.uri_to_fname(page.uri))
  local options = { border = 'rounded', title = ' q closes ', max_width = 104 }
  local _, window = vim.lsp.util.open_floating_preview(lines, 'markdown', options)
  vim.api.nvim_set_current_win(window)
end

return M
